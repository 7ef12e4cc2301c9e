"""The functions of the C library that checks are written with. Classes of characters are those of the C locale."""

import string

# What each takes: s for a string, n for a number
OF_TEXT = {
    "strlen": "s", "strnlen": "sn", "strspn": "ss", "strcspn": "ss", "strpbrk": "ss", "strstr": "ss", "strchr": "sn",
    "strrchr": "sn", "strcmp": "ss", "strcasecmp": "ss", "strncmp": "ssn", "strncasecmp": "ssn", "memcmp": "ssn",
    "basename": "s", "atoi": "s", "atol": "s",
}  # fmt: skip

_GRAPHIC = string.digits + string.ascii_letters + string.punctuation
# In the order of their bits in the table of the GNU C library
CLASSES = {
    "isupper": string.ascii_uppercase,
    "islower": string.ascii_lowercase,
    "isalpha": string.ascii_letters,
    "isdigit": string.digits,
    "isxdigit": string.hexdigits,
    "isspace": string.whitespace,
    "isprint": _GRAPHIC + " ",
    "isgraph": _GRAPHIC,
    "isblank": " \t",
    "iscntrl": "".join(map(chr, [*range(32), 127])),
    "ispunct": string.punctuation,
    "isalnum": string.digits + string.ascii_letters,
}
OF_CHARACTER = {*CLASSES, "toupper", "tolower"}
BYTE_SWAPS = "ntohs", "ntohl", "htons", "htonl"
OF_NUMBER = {*OF_CHARACTER, *BYTE_SWAPS, "abs", "labs", "llabs"}
SEARCHES = "strchr", "strrchr", "strstr", "strpbrk"
CLASS_TABLE = "__ctype_b_loc"
CASE_TABLES = {"__ctype_toupper_loc": "toupper", "__ctype_tolower_loc": "tolower"}
CHARACTER_READERS = {"getc", "fgetc", "getchar"}
RESOLVERS = "realpath", "canonicalize_file_name"

_OTHER_NAMES = {
    "index": "strchr",
    "rindex": "strrchr",
    "bcmp": "memcmp",
    "__xpg_basename": "basename",
    "__realpath_chk": "realpath",
}


def plain_name(name: str) -> str:
    """The wide functions do as the narrow ones."""
    return "str" + name[3:] if name.startswith("wcs") else _OTHER_NAMES.get(name, name)
