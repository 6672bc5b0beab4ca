"""What an adapter may import beside the public names. docs/extending.md says how to write one.

Each name is imported on first use, so that a host pays only for what it calls.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegate_verify import limits as limits

if TYPE_CHECKING:
    from delegate_verify.cli import main as main
    from delegate_verify.contract.argument import ARGUMENT_SCHEMA as ARGUMENT_SCHEMA
    from delegate_verify.contract.argument import PARENT_GUIDE as PARENT_GUIDE
    from delegate_verify.contract.settings import read_settings as read_settings
    from delegate_verify.envelope.build import fault_envelope as fault_envelope
    from delegate_verify.envelope.build import id_for as id_for
    from delegate_verify.events import Ending as Ending
    from delegate_verify.home import home_folder as home_folder
    from delegate_verify.home import write_private as write_private
    from delegate_verify.hosts.base import Confirm as Confirm
    from delegate_verify.hosts.base import Diagnosis as Diagnosis
    from delegate_verify.hosts.base import Host as Host
    from delegate_verify.hosts.files import open_read_only as open_read_only
    from delegate_verify.hosts.scripted_model import CONTEXT_TOKENS as CONTEXT_TOKENS
    from delegate_verify.hosts.scripted_model import MODEL_NAME as MODEL_NAME
    from delegate_verify.hosts.scripted_model import Reply as Reply
    from delegate_verify.hosts.scripted_model import Request as Request
    from delegate_verify.hosts.scripted_model import ScriptedModel as ScriptedModel
    from delegate_verify.hosts.scripted_model import ToolCall as ToolCall
    from delegate_verify.hosts.settings import diagnose_block as diagnose_block
    from delegate_verify.judge.completions import read_completion as read_completion
    from delegate_verify.judge.endpoint import read_judge_key_with as read_judge_key_with
    from delegate_verify.judge.question import ProviderError as ProviderError
    from delegate_verify.judge.retries import with_schema_unless_refused as with_schema_unless_refused
    from delegate_verify.ledger.reports import RECORDED as RECORDED
    from delegate_verify.ledger.reports import full_text as full_text
    from delegate_verify.ledger.reports import store_report as store_report
    from delegate_verify.support.documents import parse_yaml as parse_yaml
    from delegate_verify.support.documents import read_text as read_text
    from delegate_verify.support.editing import changing as changing
    from delegate_verify.support.editing import edited_yaml as edited_yaml
    from delegate_verify.support.editing import replace_file as replace_file
    from delegate_verify.support.editing import replace_text as replace_text
    from delegate_verify.support.patches import patch_writes as patch_writes
    from delegate_verify.support.recent import Recent as Recent
    from delegate_verify.support.text import cut_middle as cut_middle
    from delegate_verify.support.text import shorten as shorten
    from delegate_verify.support.text import well_formed as well_formed
    from delegate_verify.workspace.base import Completed as Completed
    from delegate_verify.workspace.remote import RemoteWorkspace as RemoteWorkspace
    from delegate_verify.workspace.remote import shell_word as shell_word
else:
    from delegate_verify.support.lazy_exports import lazy_exports

    __all__, __getattr__ = lazy_exports(__name__, __file__)
