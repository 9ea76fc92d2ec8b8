"""The capture file: a tar of checksummed blocks of records. Standard library only, Python 3.9."""
