"""From a record to its packet and its ADR on disk."""

from dataclasses import replace

from councilkit.engine.planned_run import PlannedRun
from councilkit.model.record import Record
from councilkit.packets import adr
from councilkit.packets.frontmatter import Editor
from councilkit.support.errors import Unwritten
from councilkit.support.files import write_atomically


def file_packet(planned: PlannedRun, record: Record) -> Record:
    if planned.destination is None:
        return record
    try:
        path = planned.destination.write(record.markdown)
    except OSError as error:
        cause = f"{planned.destination.path} could not be written ({error.strerror}), so the packet is printed instead."
        raise Unwritten(cause, record.markdown) from None
    record = replace(record, packet=path)
    if planned.adr_folder is None:
        return record
    if record.lacks_verdict:
        return replace(record, degraded=(*record.degraded, "With no verdict, no ADR was filed."))
    try:
        name = planned.decisions.library.name_of(adr.file_record(record, path, planned.adr_folder))
        editor = Editor(record.markdown, path.name)
        editor.set("adr", name)
        write_atomically(path, editor.text, replace=True)
    except OSError as error:
        return replace(record, degraded=(*record.degraded, f"The ADR could not be written: {error.strerror}."))
    return replace(record, adr=name, markdown=editor.text)
