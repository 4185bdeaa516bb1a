"""Joining what people wrote in the config to a report, and saying its sentences in their words."""

from collections.abc import Mapping
from dataclasses import replace

from pdreport.errors import did_you_mean
from pdreport.progress import Progress
from pdreport.report.review import settle_sign_offs
from pdreport.report.schema import Report
from pdreport.report.texts import Label, Texts
from pdreport.report.values import Lapse
from pdreport.site.hub import LICENCES, hub_licence
from pdreport.site.words.review import DIFFERENCES
from pdreport.site.words.sentences import sentence
from pdreport.site.words.voice import Voice, level_key
from pdreport.tables.spelling import spelled_as


def apply_texts(report: Report, texts: Texts, progress: Progress, tested: Mapping[str, Lapse | None]) -> Report:
    """The report with those texts that are about something in it, and with its sentences said in their words."""
    columns = [*report.by_name, *(skip.name for skip in report.skipped), *report.data.ignored]
    columns += [*(output.name for output in report.outputs), *filter(None, [report.data.target])]
    known = dict.fromkeys(columns)
    texts = replace(texts, labels={spelled_as(name, known): label for name, label in texts.labels.items()})
    for name in texts.labels:
        if name not in columns:
            progress.warn(
                f"The config describes the column {name!r}, which is not in the report.{did_you_mean(name, columns)}"
            )
    labels = {
        name: _shown_part(report, name, label, progress) for name, label in texts.labels.items() if name in columns
    }
    texts, unused = settle_sign_offs(report, replace(texts, labels=labels), tested)
    for name in unused:
        # Only a finding of the same feature can be meant.
        alike = [str(e.id) for _, e in report.findings if str(e.id).split("-")[1:-1] == name.split("-")[1:-1]]
        progress.warn(
            f"The config signs off {name!r}, which is not a finding of this report.{did_you_mean(name, alike)}"
        )
    covered = {one.about for one in texts.sign_offs.values() if one.lapsed is None}
    for name, one in texts.sign_offs.items():
        if one.lapsed and one.about not in covered:
            command = "build" if one.lapsed == "untested" else "review"
            progress.warn(f"The sign-off for {name} has lapsed: {DIFFERENCES[one.lapsed]}. Use `pdreport {command}`.")
    if (licence := texts.card.get("license")) and hub_licence(licence) is None:
        hint = did_you_mean(licence, LICENCES)
        progress.warn(f"The Hub does not list the licence {licence!r}, so the card's metadata says 'other'.{hint}")
    voice = Voice(replace(report, texts=texts))
    features = [
        replace(feature, effects=[replace(e, sentence=sentence(voice, feature, e)) for e in feature.effects])
        for feature in report.features
    ]
    return replace(voice.report, features=features)


def _shown_part(report: Report, name: str, label: Label, progress: Progress) -> Label:
    """A display name for a rare level would publish that level, so only those that the report shows are kept."""
    shown = {level_key(value) for value in report.by_name[name].grid} if name in report.by_name else set()
    shown |= {output.name for output in report.outputs}
    shown |= {part.level for part in (report.evaluation.slices if report.evaluation else []) if part.column == name}
    shown |= {
        one.parts[at] for gap in report.gaps for one in gap.levels for at, c in enumerate(gap.columns) if c == name
    }
    for key in sorted(label.levels.keys() - shown):
        progress.warn(
            f"The config names the level {key!r} of {name!r}, which the report does not show.{did_you_mean(key, shown)}"
        )
    return replace(label, levels={key: text for key, text in label.levels.items() if key in shown})
