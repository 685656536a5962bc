"""Writing and reading what passes between the assistant and a scripted model."""

import json


def call(tool, /, **arguments):
    return f"<tool_call>\n{json.dumps({'name': tool, 'arguments': arguments})}\n</tool_call>"


def last_read(model):
    return model.requests[-1].messages[-1].content


def whole_prompt(model):
    request = model.requests[-1]
    return "\n".join(message.content for message in [*request.prefix, *request.messages])
