"""Seeded texts of many kinds, and the real tokenizers that count them."""

import base64
import inspect
import json
import textwrap
import uuid
from functools import cache
from importlib import import_module
from pydoc_data.topics import topics

CHINESE = (
    "我们的任务队列目前运行在单独的缓存服务器上，过去半年里出现了四次故障，每次都需要值班工程师在夜间处理。",
    "如果把队列迁移到现有的数据库，团队只需要维护一套系统，备份和监控也可以共用。",
    "不过，高峰时段每秒大约有四十个任务，数据库能否承受这样的负载还没有经过测试。",
    "建议先迁移发送邮件的任务，观察两个星期的延迟和错误率，再决定是否继续。",
    "财务部门希望今年的基础设施费用至少降低百分之十五，同时不影响客户的体验。",
)


def _repeat(piece):
    def text(rng, size):
        pieces, length = [], 0
        while length < size:
            pieces.append(piece(rng))
            length += len(pieces[-1].encode())
        return "".join(pieces)

    return text


def _characters(first, last):
    return _repeat(lambda rng: chr(rng.randint(first, last)))


def _excerpt(whole):
    def text(rng, size):
        start = rng.randrange(len(whole()) - size)
        return whole()[start : start + size]

    return text


@cache
def _manual():
    paragraphs = (paragraph for topic in topics.values() for paragraph in topic.split("\n\n"))
    return "\n\n".join(" ".join(text.split()) for text in paragraphs if text[:1].isalpha() and text.endswith("."))


@cache
def _source():
    return "".join(inspect.getsource(import_module(name)) for name in ("argparse", "tarfile", "zipfile", "difflib"))


ORDINARY = {
    "prose": _excerpt(_manual),
    "code": _excerpt(_source),
    "numbers": _repeat(lambda rng: f"{rng.randrange(10**5)},{rng.random() * 1000:.2f},{rng.randrange(100)}\n"),
    "base64": lambda rng, size: base64.encodebytes(rng.randbytes(size * 3 // 4)).decode(),
    "chinese": _repeat(lambda rng: rng.choice(CHINESE)),
    "json": _repeat(lambda rng: json.dumps({"id": str(uuid.UUID(int=rng.getrandbits(128))), "ms": rng.randrange(999)})),
}
AWKWARD = {
    "single digits": _repeat(lambda rng: f"{rng.randrange(10)} "),
    "letters": _characters(ord("a"), ord("z")),
    "false words": _repeat(lambda rng: " " + "".join(rng.choices("qxzjvkw", k=rng.randint(2, 7)))),
    "punctuation": _characters(ord("!"), ord("/")),
    "rare chinese": _characters(0x3400, 0x4DB5),
    "cuneiform": _characters(0x12000, 0x12300),
    "emoji": _characters(0x1F600, 0x1F64F),
    "ligatures": _characters(0xFDF0, 0xFDFB),
    "glued words": _repeat(
        lambda rng: rng.choice([" the", " queue", "'s", "é", "X", "\u0301", "    ", "\t", "\n", "7"])
    ),
    "wrapped prose": lambda rng, size: textwrap.fill(ORDINARY["prose"](rng, size), 30, subsequent_indent=" " * 5),
}
KINDS = ORDINARY | AWKWARD


def tokenizer(name):
    """`llama3` or `llama4`, from the files in Meta's package."""
    encode = import_module(f"llama_models.{name}.tokenizer").Tokenizer.get_instance().model.encode_ordinary
    return lambda text: len(encode(text))
