"""From bytes to text."""

import codecs
import re
from contextlib import suppress

from evenhand.problems.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256"]
_LEGACY += ["cp932", "cp949", "gb18030", "big5", "euc_jp", "koi8_r"]
_SAMPLE = 100_000


def decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    if encoding is None:
        encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    text = None
    if encoding is None and b"\0" not in content[:_SAMPLE]:
        with suppress(UnicodeError):
            text = content.decode("utf-8")
    if text is None:
        if encoding is None:
            encoding = _guess(content)
            notes.append(f"Took the text as {encoding}; --encoding overrides that.")
        text = _decode_as(content, encoding)
    if "\0" in text:
        raise _not_text()
    # DOS programs end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a")


def _decode_as(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except (LookupError, TypeError):
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from None
    except ValueError:
        raise InputError(
            f"It is not {encoding} text. Save it as CSV UTF-8, or name its --encoding."
        ) from None


def _guess(content: bytes) -> str:
    sample = content[:_SAMPLE]
    if b"\0" in sample:
        even, odd = sample[::2].count(0), sample[1::2].count(0)
        if 10 * max(even, odd) < len(sample):
            raise _not_text()
        return "utf-16-be" if even > odd else "utf-16-le"
    # A few names are too little for statistics, but accents that stand apart mean a Latin script.
    if not re.search(rb"[\x80-\xff]{3}|[\x81\x8d\x8f\x90\x9d]|(?:[\x82\x83][@-\xff]){2}", content):
        return "cp1252"
    from charset_normalizer import from_bytes

    words = re.findall(rb"[^\0-?]*[\x80-\xff][^\0-/]*", re.sub(rb"[@-~]{40,}", b"", sample))
    best = from_bytes(b" ".join(words) or content, cp_isolation=_LEGACY).best()
    if best is None:
        raise InputError("Its encoding is unclear. Save it as CSV UTF-8, or name its --encoding.")
    return best.encoding


def _not_text() -> InputError:
    return InputError(
        "It holds NUL bytes, so it is damaged or not text. Save it as CSV UTF-8 or .xlsx."
    )
