"""Turning the bytes of a file into text."""

import pytest

from delegate_verify.support.documents import decode, encoding_remark

CHINESE = "订单已经发货，请检查收货地址。\n退款将在三个工作日内到账。\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Le café est fermé.\n", "cp1252"),
        (CHINESE, "gbk"),
        ("訂單已經出貨，請檢查收貨地址。\n", "big5"),
        ("ご注文の商品を発送しました。\n", "shift_jis"),
        ("주문하신 상품을 발송했습니다.\n", "euc_kr"),
    ],
)
def test_a_code_page_is_read_and_called_a_guess(text, encoding):
    data = text.encode(encoding)
    assert decode(data) == text
    assert "which is a guess" in encoding_remark(data, "a.txt")


@pytest.mark.parametrize("stray", [b"\xe9", b"\xff", b"\x92"])
def test_a_bad_byte_in_chinese_costs_one_character_and_is_mentioned(stray):
    data = CHINESE.encode() + stray + CHINESE.encode()
    assert decode(data) == f"{CHINESE}\ufffd{CHINESE}"
    assert "bad bytes replaced" in encoding_remark(data, "a.txt")


@pytest.mark.parametrize("data", [b"", b"a", CHINESE.encode(), CHINESE.encode("utf-16")])
def test_valid_unicode_gets_no_remark(data):
    assert encoding_remark(data, "a.txt") == ""


def test_utf_8_that_was_cut_within_a_character_is_still_utf_8():
    data = "café 订单".encode()[:-1]
    assert (decode(data), encoding_remark(data, "a.txt")) == ("café 订\ufffd", "")


def test_a_bad_byte_among_latin_accents_is_never_misread_in_silence():
    """Such a file is also valid Windows-1252, and chardet has no option to prefer UTF-8 that is nearly valid."""
    data = "Le café est fermé.\n".encode() + b"\x92" + "À bientôt.\n".encode()
    assert "a.txt is not" in encoding_remark(data, "a.txt")
