"""Signs in a file of IR that it was compiled in a way that harms the analysis."""

import re

_SANITIZED = "files of IR built with {}, whose checks cause false alarms (compile without -fsanitize)"
_BY_DECLARATION = {
    "__asan_": _SANITIZED.format("AddressSanitizer"),
    "__hwasan_": _SANITIZED.format("HWAddressSanitizer"),
    "__msan_": _SANITIZED.format("MemorySanitizer"),
    "__tsan_": _SANITIZED.format("ThreadSanitizer"),
    "__dfsan_": _SANITIZED.format("DataFlowSanitizer"),
    "__ubsan_": _SANITIZED.format("UndefinedBehaviorSanitizer"),
    "__sanitizer_cov_": _SANITIZED.format("SanitizerCoverage"),
    r"__(?!stack)\w+_chk\(": "files of fortified IR, in which flows are lost (compile with -U_FORTIFY_SOURCE)",
}
_RESERVED = re.compile(r"\ndeclare [^@\n]*@(__\w+\()")
_OPTIMIZED = ("isOptimized: true", ") local_unnamed_addr")


def caveats(text: str) -> list[str]:
    """Each is worded to be followed by a list of such files."""
    declared = _RESERVED.findall(text)
    found = [caveat for sign, caveat in _BY_DECLARATION.items() if any(re.match(sign, name) for name in declared)]
    if any(sign in text for sign in _OPTIMIZED):
        found.append("files of optimised IR, in which flows are lost (compile with -O0)")
    if "!DISubprogram(" not in text:
        found.append("files of IR with no line numbers (compile with -g)")
    return found
