"""The registry entry of the planning topic."""

from probgen.topics.common.base.topic import Topic

TOPIC = Topic(
    package=__package__,
    title="Planning inference",
    types=("sample-size", "errors-and-power", "choose-the-procedure"),
    themes=("power",),
)
