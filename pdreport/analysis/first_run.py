"""Binding a model to a table for a report. A refusal tells all that is missing, and the options that would mend it."""

import ast
import json
import logging
import pickletools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pdreport.analysis.rows import shuffled
from pdreport.config import Config
from pdreport.errors import InputError, cause
from pdreport.models.binding.binding import bind_problem
from pdreport.models.binding.mismatch import check_fit
from pdreport.models.loading.bundles import files_beside
from pdreport.models.problem import Problem
from pdreport.options import Options, read_options
from pdreport.tables.files import open_unpacked, path_of, split_key

_log = logging.getLogger(__name__)

_MOST_ROUNDS, _PEEKED_BYTES = 6, 200_000
_STEP = re.compile(rb"sklearn\.(preprocessing|impute|compose|decomposition|feature_)|category_encoders")
_MODEL = re.compile(rb"Regress|Classifier|Booster|SV[CR]\b|Ridge|Lasso|statsmodels")
_LIST_CODES = re.compile(r"PROTO|FRAME|MEMOIZE|MARK|STOP|APPENDS?|\w*(PUT|LIST|TUPLE\d?|UNICODE8?)")
_LOAD = "import joblib\n{}\nmodel = joblib.load({!r})"
_CALLS = {
    b"ThresholdOptimizer": """inputs = table[model.estimator_.feature_names_in_]
    return model._pmf_predict(inputs, sensitive_features=table[{group!r}])[:, 1]""",
    b"CVBooster": "return np.mean(model.predict(table[model.boosters[0].feature_name()]), axis=0)",
    b"ZeroInflated": """names, table = model.params.index.drop("alpha", errors="ignore"), table.assign(const=1)
    zeros = names.str.startswith("inflate_")
    return model.predict(table[names[~zeros]], exog_infl=table[names[zeros].str[8:]].to_numpy())""",
    b"Hurdle": "return model.predict(table.assign(const=1)[model.model.data.orig_exog.columns].to_numpy())",
    b"statsmodels.tsa": """names = [name for name in model.model.exog_names if name in table]
    next_step = np.asarray(model.forecast(1, exog=np.zeros((1, len(names)))))[0]
    return next_step + table[names] @ model.params[names]""",
}
"""The body of a function for each model that is known to need one, by a name in its file."""


def bind(model: Any, data: Any, y: Any, options: Options, config: Config, **more: Any) -> Problem:
    """The likeliest answer to a question is tried only to learn what else would be asked.

    `more` is for `bind_problem`.
    """

    def attempt(options: Options) -> Problem:
        problem = bind_problem(model, data, y, options, leave_out=True, special=config.special, **more)
        return check_fit(shuffled(problem, options.seed), options)

    try:
        return attempt(options)
    except InputError as error:
        first, found = error, _with_fix(error, model, options, InputError())
    latest = found
    for _ in range(_MOST_ROUNDS):
        runs_code = latest.fix.keys() & {"model", "prepare", "trust"} or any(
            not _listed(Path(file)) for file in latest.fix.get("before", ())
        )
        if runs_code or not latest.fix:
            break
        try:
            attempt(tried := _with_options(options, found.fix))
            break
        except InputError as error:
            _log.info("With %s, there is more to mend.", found.fix)
            latest = _with_fix(error, model, tried, found)
            found = found.joined(latest)
    raise found from first


def _with_options(options: Options, fix: Mapping[str, Sequence[str]]) -> Options:
    given = read_options({name: values if name in ("fill", "before") else values[0] for name, values in fix.items()})
    update = {name: getattr(given, name) for name in fix}
    return options.model_copy(
        update=update | {"fill": options.fill | given.fill, "before": options.before + given.before}
    )


def _with_fix(error: InputError, model: Any, options: Options, earlier: InputError) -> InputError:
    """With the files beside the model that may mend it. They are looked at, and never loaded."""
    path, fix = path_of(model), error.fix
    if path and split_key(path)[0].suffix != ".py" and "model" in fix:
        return error.joined(_function_to_write(path, options))
    files = files_beside(model, options)
    steps = [str(file) for file in files if _STEP.search(head := _peek(file)) and not _MODEL.search(head)]
    encoders = [file for file in steps if b"Encoder" in _peek(Path(file))]
    if not options.before and (lists := [str(file) for file in files if [str(_listed(file))] == fix.get("list")]):
        fix = {"before": lists[:1]}
    elif "steps" in fix or ("codes" in fix and encoders):
        fix = {"before": encoders if "codes" in fix else steps}
    elif "lacking" in fix and path and not options.prepare:
        fix = {"prepare": found[:1]} if (found := [*_makers(path.parent, fix["lacking"])]) else {"before": steps}
    new = {
        name: own for name, own in fix.items() if own and name in Options.model_fields and earlier.fix.get(name) != own
    }
    return InputError(*error.problems, fix=new)


def _peek(file: Path) -> bytes:
    try:
        with open_unpacked(file) as stream:
            return stream.read(_PEEKED_BYTES)
    except (OSError, EOFError) as error:
        _log.debug("%s is passed over (%s).", file, cause(error))
        return b""


def _listed(file: Path) -> int:
    """How many names it holds, if it is only names, so that loading it runs nothing."""
    content, kind = _peek(file), file.suffix.lower()
    try:
        if kind in (".json", ".txt"):
            names = json.loads(content) if kind == ".json" else [*filter(bytes.strip, content.splitlines())]
            return len(names) if isinstance(names, list) and re.search("(?i)col|feat", file.name) else 0
        codes = [code.name for code, _, _ in pickletools.genops(content)]
    except ValueError as error:
        _log.debug("%s is no list of names (%s).", file, error)
        return 0
    return sum("UNICODE" in code for code in codes) if all(map(_LIST_CODES.fullmatch, codes)) else 0


def _makers(folder: Path, names: Sequence[str]) -> Iterator[str]:
    """The functions of one argument, in files beside the model, that mention one of these columns."""
    for file in sorted(folder.glob("*.py")):
        try:
            functions = [node for node in ast.parse(file.read_bytes()).body if isinstance(node, ast.FunctionDef)]
        except (SyntaxError, ValueError, OSError) as error:
            _log.debug("%s is passed over (%s).", file, cause(error))
            continue
        for function in functions:
            if len(function.args.args) == 1 and any(name in ast.unparse(function) for name in names):
                yield f"{file}:{function.name}"


def _function_to_write(path: Path, options: Options) -> InputError:
    file = split_key(path)[0]
    head = _peek(file) if file.is_file() else b""
    call = next((call for mark, call in _CALLS.items() if mark in head), "return model.predict(table)")
    load = _LOAD.format("import numpy as np\n" * ("np." in call), str(file))
    if (file / "MLmodel").is_file():
        load = f"import mlflow\n\nmodel = mlflow.pyfunc.load_model({str(file)!r})"
    elif file.is_dir():
        load = f"from autogluon.tabular import TabularPredictor\n\nmodel = TabularPredictor.load({str(file)!r})"
        call = "return model.predict_proba(table) if model.can_predict_proba else model.predict(table)"
    call = call.format(group=next(iter(options.group_by), "SENSITIVE_COLUMN"))
    return InputError(
        "A function that returns a number for each row can stand for any model. Save this as model_function.py, and "
        f"change its loading and its body to suit:\n\n{load}\n\n\ndef predict(table):\n    {call}",
        fix={"model": [str(path), "model_function.py:predict"]},
    )
