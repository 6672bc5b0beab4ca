"""Tells a file's name from the many other words with a dot or a slash in them."""

from __future__ import annotations

import re


def _words(text: str) -> frozenset[str]:
    """Returns the space-separated words as a set, which keeps this module's tables of names short."""
    return frozenset(text.split())


_EXTENSIONS = _words("""
    adoc astro avro bash bat bazel bib bin bz2 bzl c cc cfg cjs clj cmake conf cpp cs csproj css csv cts cxx dart db
    diff docx ejs env erb erl ex exs fs gemspec gif go gql gradle graphql groovy gz h hbs hcl hpp hs htm html ico ini
    ipynb j2 jar java jinja jl jpeg jpg js json jsonc jsonl jsx kt kts less lock log lua md mdx mjs mk ml mod mp3 mp4
    mts ndjson nim nix npy parquet patch pdf pem php pkl pl plist png pptx prisma properties proto ps1 py pyi pyx r
    rake rb rs rst sass scala scss sh sln sol sql sqlite sum svelte svg swift tar tex tf tfvars tgz tmpl toml ts tsv
    tsx txt vue wasm wav webp whl xls xlsx xml xz yaml yml zig zip zsh
""")
_WHOLE_NAMES = _words("""
    Dockerfile Containerfile Makefile Gemfile Rakefile Procfile Jenkinsfile Justfile Vagrantfile Caddyfile LICENSE
    .gitignore .gitattributes .dockerignore .editorconfig .env .env.example .eslintrc .prettierrc .npmrc .nvmrc
    .babelrc .flake8 .bashrc .zshrc .htaccess
""")
# These only look like the names of files.
_PRODUCTS_AND_CODE = _words("""
    node.js next.js nuxt.js vue.js react.js express.js nest.js three.js d3.js chart.js ember.js angular.js alpine.js
    moment.js day.js p5.js pdf.js highlight.js console.log process.env import.meta.env res.json response.json
    resp.json req.json request.json r.json express.json math.log np.log np.sum logger.log llama.cpp crates.io docs.rs
""")
# The end of `app.py:12`, `app.py:12-20` or `app.py#L12`.
_LINE_NUMBER = re.compile(r"(?::|#L)(\d{1,7})(?:[:,-] ?L?\d{1,7}){0,8}$")
_NAME = re.compile(r"[\w~@+$<>{}\[\]*./\\-]{1,300}")
# The start of an address without a scheme, such as `github.com/`.
_HOST = re.compile(r"(?:[\w-]+\.)+(?:com|org|net|io|dev|cn|example)/")
# The stand-in part of `<name>.md`, `path/to/a.py`, `report-YYYY-MM.csv` or `part_N.txt`.
_PLACEHOLDER = re.compile(
    r"[<>{}*$…]|\.\.\.|(?:^|/)path/to/|(?<![A-Za-z])(?:YYYY\w*|yyyy\w*|NN+|XX+|xxx+|MM|DD|[NX](?![A-Za-z]))(?![a-z])"
)


def split_line_number(mention: str) -> tuple[str, int | None]:
    """Splits `app.py:12` into the path and the line number, which is None if there is none."""
    found = _LINE_NUMBER.search(mention)
    return (mention[: found.start()], int(found[1])) if found else (mention, None)


def is_path(mention: str) -> bool:
    """True if a word from prose names a file of a known type or, with a closing slash, a folder."""
    if mention in _WHOLE_NAMES:
        return True
    if len(mention) > 320 or not re.search(r"[./]", mention):
        return False
    path, _ = split_line_number(mention)
    if not _NAME.fullmatch(path):
        return False
    if _HOST.match(path) or path.lower() in _PRODUCTS_AND_CODE:
        return False
    folder, _, name = path.rpartition("/")
    if not name:
        return any(letter.isalpha() for letter in folder)
    stem, _, extension = name.rpartition(".")
    if "." in folder.strip(".") and folder.rpartition(".")[2] == extension:
        return False  # "a.py/b.py" is a list of two files.
    if name in _WHOLE_NAMES:
        return True
    return bool(stem) and extension.lower() in _EXTENSIONS


def has_placeholder(path: str) -> bool:
    """True if the path is a template, such as `notes/<date>.md`, rather than the name of one file."""
    return _PLACEHOLDER.search(path) is not None


def same_file(first: str, second: str) -> bool:
    """True if either path could be a shorter way to write the other, as `a.py` is for `src/a.py`."""
    first, second = ("/" + path.removeprefix("./").removeprefix("~/").strip("/") for path in (first, second))
    return first.endswith(second) or second.endswith(first)


def base_name(path: str) -> str:
    """Returns the last name in a path, ignoring a closing slash."""
    return path.rstrip("/").rpartition("/")[2]
