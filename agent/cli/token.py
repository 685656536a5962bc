"""hearth token"""

from typing import Annotated

import typer

from agent.cli.output import Json, print_json, print_table
from agent.core.caller import OWNER, Caller, Role
from agent.core.clock import SystemClock
from agent.core.errors import HearthError
from agent.core.home import Home
from agent.daemon.presence import admin_token
from agent.store.database import Database
from agent.store.tasks import TaskStore
from agent.store.tokens import TokenStore

app = typer.Typer()


@app.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: Json = False) -> None:
    """Print the admin token, making it on first use; or manage named tokens."""
    home = context.obj = Home.from_environment()
    home.create()
    if context.invoked_subcommand is None:
        _print_token(admin_token(home), as_json)


@app.command()
def add(
    context: typer.Context,
    name: str,
    role: Annotated[Role | None, typer.Option("--role", "--scope", help="Default: chat, or run with --run.")] = None,
    run: Annotated[str | None, typer.Option(metavar="TASK", help="The one task that it may start and read.")] = None,
    user: Annotated[
        str | None, typer.Option(help="Whose memories it uses. Default: its own; `owner` is yours.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a named token. It is shown once, and only its hash is kept."""
    role = role or ("run" if run else "chat")
    if (role == "run") != bool(run):
        raise HearthError("--run TASK goes with the role `run`, and with no other.")
    if not name.strip() or (name == OWNER.user and not user):
        raise HearthError(f"{name!r} can't be a token's name. To share the owner's memories, use --user {OWNER.user}.")
    database = Database(context.obj.database)
    task_id = TaskStore(database).get(run).id if run else None
    caller = Caller(token_name=name, role=role, user=user or name, task_id=task_id)
    _print_token(TokenStore(database).add(caller, SystemClock().now()), as_json)


@app.command("list")
def list_tokens(context: typer.Context, as_json: Json = False) -> None:
    """List the named tokens."""
    callers = TokenStore(Database(context.obj.database)).all()
    if as_json:
        print_json(
            {"tokens": [{"name": c.token_name, "role": c.role, "user": c.user, "task": c.task_id} for c in callers]}
        )
    else:
        print_table(("Name", "Role", "User", "Task"), ((c.token_name, c.role, c.user, c.task_id) for c in callers))


@app.command()
def revoke(context: typer.Context, name: str) -> None:
    """Stop a named token from working, at once."""
    TokenStore(Database(context.obj.database)).revoke(name)
    print(f"Revoked {name}.")


def _print_token(token: str, as_json: bool) -> None:
    if as_json:
        print_json({"token": token})
    else:
        print(token)
