"""Show a Diagnosis: terminal, JSON, HTML and PDF."""
