"""The C, C++ and Rust libraries that any program may use."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Known

_SIGNS = (
    Sign(costs.COLLATION, r"^_*(str|wcs)(coll|xfrm)|^ucol_|^libicui18n|icu_\d+::Collation"),
    Sign(costs.SORTING, r"^_*(qsort|msort_with_tmp)|std::__introsort|core::slice::sort::"),
    Sign(
        costs.PATTERNS,
        r"^_*regcomp$|^pcre2?_(jit_)?compile|^compile_branch$|std::__detail::_Compiler"
        r"|re2::(Compiler|Regexp::Parse)|^regex_syntax::|^onig_(new|compile|parse)",
    ),
    Sign(costs.SERIALISING, r"^lib(xml2|expat|jansson|json-c|yajl)[.-]|serde_json::|nlohmann::"),
    Sign(costs.LOGGING, r"^_*v?syslog|^spdlog::|google::LogMessage|^tracing_subscriber::fmt"),
    Sign(costs.EXCEPTIONS, r"^__cxa_throw|^_Unwind_(RaiseException|Find_FDE)|^__gxx_personality"),
    Sign(
        costs.COMPRESSION,
        r"^lib(z|z-ng|zstd|lz4|lzma|bz2|brotli\w*|snappy|deflate|zip)[.-]"
        r"|^(deflate|inflate)(_\w+)?$|^longest_match|^fill_window$|^compress_block$|^zlib\."
        r"|^(ZSTD|LZ4|BZ2|HUF|lzma|pglz|zng|MOZ_Z|Cr_z)_|^Brotli|snappy::|miniz_oxide::",
    ),
    Sign(
        costs.PASSWORDS,
        r"(?<![a-zA-Z])([bs]crypt|BCrypt|[bB]lowfish|argon2|pbkdf2|PBKDF2)|^BF_crypt|^libcrypt\.so",
    ),
    Sign(
        costs.HANDSHAKES,
        r"SSL_(do_handshake|accept|connect)|ossl_statem|ssl_handshake|Handshake"
        r"|^_*(ossl_)?(bn|BN|rsa|RSA|rsaz|ecp|EC|ecdsa|ECDSA|[xX]25519|ASN1|asn1|X509|OSSL_DECODER)_"
        r"|^_*(mulx?4x|sqrx?8x)_",
    ),
    Sign(
        costs.ENCRYPTION,
        r"^_*(aesni|vpaes|aes|AES|gcm|CRYPTO_gcm128|ChaCha20|chacha20|poly1305)_|^SSL_(read|write)",
    ),
    Sign(
        costs.ALLOCATION,
        r"^(_*(libc_|int_)?|je_|tc_|mi_)(malloc|c?free|calloc|realloc)$|^malloc_consolidate"
        r"|^unlink_chunk|^operator (new|delete)|^lib(je|tc|mi)malloc|^__rust_(de|re)?alloc",
    ),
    Sign(
        costs.SPINNING,
        r"pthread_spin_lock|sched_yield|[sS]pin_?([lL]ock|[wW]ait|loop)"
        r"|^gomp_\w*barrier_wait|^__kmp_(hyper_barrier|wait)",
    ),
    Sign(costs.COPYING, r"^_*(mem(p?cpy|move)|bcopy)(_|$|@)"),
)
_LOCKING = (
    r"futex|lll_(un)?lock|pthread_(mutex|rwlock|spin|cond)_|sem_(timed|clock)?(wait|post)"
    r"|lock_contended|parking_lot"
)

# An interpreter's loop runs all of a program's code, so its name places none of it.
INTERPRETERS = (
    r"Interpreter$|_?PyEval_EvalFrame|vm_exec|execute_ex|Perl_(runops|pp_)|luaV_execute"
    r"|process_main$|Builtins_(Interpreter|\w+Handler$)"
)
PROGRAMS = [Known("libraries", "Common libraries", signs=_SIGNS, locking=_LOCKING)]
