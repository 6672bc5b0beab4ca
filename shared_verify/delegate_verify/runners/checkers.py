"""The runners for linters, type checkers and builds. The exit code decides, or the output if the code is masked."""

from __future__ import annotations

from collections.abc import Callable

from delegate_verify.runners.model import Reading, Runner, ToolKind
from delegate_verify.runners.patterns import line_reader

_NONZERO = "[1-9][0-9]*+"
_FILE_AND_LINE = r"[^\s:]++:[0-9]++:(?:[0-9]++:)? "


def _tool(
    kind: ToolKind,
    commands: str,
    read: Callable[[str], list[Reading]] = lambda output: [],
    *,
    unless: str = "",
    silent: bool = False,
    distinctive: bool = False,
) -> Runner:
    """Builds a runner from comma-separated commands, and names it after the first of them."""
    spellings = tuple(command.strip() for command in commands.split(","))
    return Runner(spellings[0], kind, spellings, read, tuple(unless.split()), silent=silent, distinctive=distinctive)


_ruff = line_reader(
    failed=rf"Found {_NONZERO} errors?(?:\.$| \([0-9]++ fixed, [1-9])",
    passed=r"All checks passed!$|Found [0-9]++ errors? \([0-9]++ fixed, 0 remaining",
)
_format_check = line_reader(
    failed=rf"[Ww]ould reformat|{_NONZERO} files? would be reformatted",
    passed=r"[0-9]++ files? (?:already formatted|would be left unchanged)",
)
_pylint = line_reader(failed=rf"{_FILE_AND_LINE}[CRWEF][0-9]{{4}}: ", passed=r"Your code has been rated at 10\.00/")
_mypy = line_reader(failed=rf"Found {_NONZERO} errors? in [0-9]++ files? \(", passed="Success: no issues found in ")
_pyright = line_reader(failed=rf"{_NONZERO} errors?, [0-9]++ warnings?, ", passed=r"0 errors, [0-9]++ warnings?, ")
_eslint = line_reader(
    failed=rf"✖ {_NONZERO} problems? \([1-9]|ESLint found too many", passed=r"✖ [0-9]++ problems? \(0 errors"
)
_prettier = line_reader(failed=r"\[warn\] Code style issues", passed="All matched files use Prettier code style")
_biome = line_reader(
    failed=rf"Found {_NONZERO} errors?\.|× Some errors were emitted", passed=r"Checked [1-9][0-9]*+ files? in "
)
_tsc = line_reader(failed=r"(?:\S++ (?:- )?)?error TS[0-9]++: ")
_go_compiler = line_reader(failed=r"^(?:vet: )?[^\s:]+\.go:[0-9]++:[0-9]++: ")
_golangci = line_reader(failed=rf"{_NONZERO} issues:$|[^\s:]+\.go:[0-9:]++ [^\n]*\(\w++\)$", passed=r"0 issues\.$")
_rustc = line_reader(failed=r"error\[E[0-9]++\]|error: could not compile", passed=r"Finished [^\n]* target\(s\) in ")
_cc = line_reader(failed=rf"{_FILE_AND_LINE}(?:fatal )?error: |collect2: error: ")
_cmake = line_reader(failed=r"g?make(?:\[[0-9]++\])?: \*\*\* |ninja: build stopped", passed=r"\[100%\] Built target ")
_bundler = line_reader(
    failed=r"error during build:|(?:✗|x) Build failed|Failed to compile|webpack \S++ compiled with [0-9]++ error",
    passed=r"✓ built in |webpack \S++ compiled successfully",
)
_msbuild = line_reader(
    failed=r"Build FAILED\.|Build failed with |[^\n]*: error [A-Z]++[0-9]++: ", passed="Build succeeded"
)
_rubocop = line_reader(
    failed=rf"[0-9]++ files? inspected, {_NONZERO} offenses? detected$", passed=r"[0-9]++ files? inspected, no "
)

RUNNERS = (
    _tool("lint", "ruff check", _ruff, unless="--show-settings --show-files --exit-zero", distinctive=True),
    _tool("lint", "ruff format --check, black --check", _format_check),
    _tool("lint", "flake8, pycodestyle", line_reader(failed=rf"{_FILE_AND_LINE}[A-Z]++[0-9]++ "), silent=True),
    _tool("lint", "pyflakes, isort --check, isort --check-only, shellcheck, yamllint, hadolint", silent=True),
    _tool("lint", "pylint", _pylint, distinctive=True),
    _tool("lint", "pre-commit run", line_reader(failed=r"[^\n]*\.\.\.Failed$")),
    _tool("lint", "eslint, next lint", _eslint, unless="--init --print-config", silent=True, distinctive=True),
    _tool("lint", "prettier --check, prettier -c", _prettier),
    _tool("lint", "biome check, biome lint, biome ci", _biome),
    _tool("lint", "stylelint, markdownlint, markdownlint-cli2, oxlint, deno lint, actionlint", silent=True),
    _tool("lint", "go vet, staticcheck", _go_compiler, silent=True),
    _tool("lint", "gofmt -l, goimports -l", line_reader(failed=r"^[^\s:]+\.go$"), unless="-w", silent=True),
    _tool("lint", "golangci-lint run", _golangci, silent=True, distinctive=True),
    _tool("lint", "cargo clippy", _rustc),
    _tool("lint", "cargo fmt --check, rustfmt --check", line_reader(failed="Diff in "), silent=True),
    _tool("lint", "rubocop, standardrb", _rubocop, distinctive=True),
    _tool("lint", "phpcs, php -l, ktlint, swiftlint, clang-tidy, cppcheck, dotnet format --verify-no-changes"),
    _tool("types", "mypy, dmypy run", _mypy, distinctive=True),
    _tool("types", "pyright, basedpyright", _pyright, distinctive=True),
    _tool("types", "tsc, vue-tsc, tsgo", _tsc, unless="--init --showConfig -v", silent=True, distinctive=True),
    _tool("types", "cargo check", _rustc),
    _tool("types", "ty check, pyrefly check, phpstan, psalm, srb tc, flow check, deno check, svelte-check"),
    _tool("build", "tsc, vue-tsc, tsgo", _tsc, unless="--init --showConfig -v --noEmit", silent=True),
    _tool("build", "go build, go test -c", _go_compiler, silent=True),
    _tool("build", "cargo build, cargo b, cargo check, cargo test --no-run, rustc", _rustc),
    _tool("build", "gcc, g++, cc, c++, clang, clang++, javac", _cc, unless="-v -E", silent=True),
    _tool("build", "cmake --build, ninja, meson compile", _cmake, unless="test clean"),
    _tool("build", "vite build, webpack, next build", _bundler, distinctive=True),
    _tool("build", "dotnet build, dotnet publish, msbuild", _msbuild),
    _tool(
        "build", "py_compile, compileall", line_reader(failed=r"(?:Sorry: )?(?:Syntax|Indentation)Error"), silent=True
    ),
    _tool(
        "build",
        "build, uv build, poetry build, hatch build",
        line_reader(failed="ERROR ", passed="Successfully built "),
    ),
    _tool("build", "docker build, docker buildx build, docker compose build, podman build, swift build, zig build"),
    _tool("build", "sphinx-build, mkdocs build, bazel build, mix compile, rollup, esbuild, tsup, xcodebuild"),
)
