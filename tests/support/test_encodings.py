"""Text as Excel, PowerShell and older editors save it."""

import random
from hashlib import sha256
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from councilkit.briefing.sources import read_stream, to_source
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("item,cost\nlicence,£1200\n", "cp1252"),
        ("Café Müller;€12,50\n", "cp1252"),
        ("It’s “naïve” – 5 µm ±2\n", "cp1252"),
        pytest.param("a,b\n" * 60_000 + "José,año\n", "cp1252", id="one accent, far down"),
        ("£1200", "cp1252"),
        ("name,price\nZoë,£1200\n", "cp1252"),
        ("Şirket ağı için sözleşme imzalandı.\n", "cp1254"),
        ("Город;Цена\nМосква;120\n", "cp1251"),
        ("名前,価格\n東京の支店,120\n", "cp932"),
        ("城市,价格\n北京分公司,120\n", "gb18030"),
        pytest.param("Get-Job 😀\n" * 2000, "utf-16", id="utf-16"),
        ("Saved with no mark at its start\n", "utf-16-le"),
    ],
)
def test_another_encoding_gives_the_same_text_and_hash_and_is_named(text, encoding):
    source, _ = to_source(read_stream(BytesIO(text.replace("\n", "\r\n").encode(encoding)), "a.csv"), "a.csv")
    assert (source.text, source.remark, source.sha256) == (text, encoding, sha256(text.encode()).hexdigest())


@pytest.mark.slow
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode_any(text.encode(), "a") == decode_any(text.encode("utf-8-sig"), "a") == (text, "")


@pytest.mark.parametrize("data", [b"a\0b", b"text " * 100 + b"\0", b"\x1f\x8b\x08" + bytes(range(1, 256))])
def test_a_binary_is_refused(data):
    with pytest.raises(BadInput, match="a is binary"):
        decode_any(data, "a")


@pytest.mark.parametrize("names", ["José Muñoz,Iñigo,Núñez", "Chloé,François,Hélène", "Jürgen,Groß", "João,Søren,£35"])
def test_a_western_table_with_few_accents_is_read_as_saved(names):
    chance = random.Random(1)
    for _ in range(5):
        rows = [f"{number},Smith,{chance.randint(1, 999)}" for number in range(60)]
        for number in chance.sample(range(60), chance.randint(1, 6)):
            rows[number] = f"{number},{chance.choice(names.split(','))},12"
        text = "\n".join(["id,name,amount", *rows])
        assert decode_any(text.encode("cp1252"), "a.csv")[0] == text


def test_a_declared_encoding_is_taken_at_its_word():
    text = "Umowa została podpisana w Łodzi.\n"
    assert decode_any(text.encode("cp1250"), "a", "Windows-1250") == (text, "cp1250")
    with pytest.raises(BadInput, match="mixes encodings"):
        decode_any("Zoë’s naïve café\n".encode() + b"caf\xe9 au lait\n", "a", "utf-8")


def test_the_plan_and_the_packet_name_the_encoding_and_the_guard_sees_the_text(council, provider):
    council.write("prices.csv", "Licence;£1200\r\n".encode("cp1252"))
    council.write("setup.ps1", f"$t = 'ghp_{'q7Zr' * 9}'\r\n".encode("utf-16"))
    assert "setup.ps1:1 holds what looks like" in council.debate("--context-files", "setup.ps1").err
    result = council.debate("--mode", "quick", "--context-files", "prices.csv")
    assert "1| Licence;£1200\n" in provider.requests[0].shared
    assert "cp1252" in result.err and "[`prices.csv`](../prices.csv) (cp1252)" in result.packet
