"""Which LLVM wrote a file of IR. llvmlite may misread what is newer than its own LLVM, or abort the process."""

import re

import llvmlite
import llvmlite.binding as llvm

from dyetrace.stages.model import InputError

_MAGIC, _WRAPPER_MAGIC = b"BC\xc0\xde", b"\xde\xc0\x17\x0b"
BITCODE_MAGIC = (_MAGIC, _WRAPPER_MAGIC)

_IDENT = re.compile(rb'^!\d+ = (?:!\{!|distinct !DICompileUnit\(.*producer: )"[^"\n]*clang version (\d{1,4})', re.M)
_CHAR6 = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_UNABBREVIATED = 3


def refuse_newer(name: str, content: bytes) -> None:
    is_bitcode = content.startswith(BITCODE_MAGIC)
    found = re.findall(rb"^LLVM(\d+)", _producer(content)) if is_bitcode else _IDENT.findall(content)
    theirs, ours = max(map(int, found), default=0), llvm.llvm_version_info[0]
    if theirs > ours:
        raise InputError(
            f"{name}: its IR is from clang {theirs}, but llvmlite {llvmlite.__version__} reads only up to LLVM {ours}. "
            f"Upgrade llvmlite, or compile with clang {ours} or older; for C files, name it in DYETRACE_CLANG"
        )


def _producer(bitcode: bytes) -> bytes:
    """The start of a string such as `LLVM19.1.7`, from the identification block that opens bitcode.

    After the magic number come 8 bytes of block header, 27 bits that define an abbreviation, and 5 that say whether the
    string uses it. If so, its length and characters follow in 6 bits each. If not, its code and length follow in 6 bits
    each, and its characters in two chunks of 6 bits, of which 5 count. A length of 32 or more takes two chunks.
    """
    start = bitcode.find(_MAGIC) + 12
    bits = int.from_bytes(bitcode[start : start + 32], "little") >> 27
    chunks = [bits >> shift & 63 for shift in range(5, 5 + 6 * 20, 6)]
    if bits & 31 != _UNABBREVIATED:
        return bytes(_CHAR6[chunk] for chunk in chunks[1 + (chunks[0] >> 5) :])
    first = 2 + (chunks[1] >> 5)
    return bytes(chunks[at] & 31 | (chunks[at + 1] & 7) << 5 for at in range(first, first + 16, 2))
