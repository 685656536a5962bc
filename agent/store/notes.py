"""Each task's notes and habits."""

from agent.core.errors import ConflictError
from agent.core.memory import Habit, TaskNotes
from agent.store.database import Database


class NoteStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, task_id: str) -> TaskNotes:
        notes = self._database.value("SELECT notes FROM task_notes WHERE task_id = ?", [task_id])
        return TaskNotes.model_validate_json(notes) if notes else TaskNotes()

    def save(self, task_id: str, notes: TaskNotes) -> TaskNotes:
        """Write the next version, provided that `notes.version` is still the stored one."""
        saved = notes.model_copy(update={"version": notes.version + 1})
        sql = (
            "UPDATE task_notes SET version = ?2, notes = ?3 WHERE task_id = ?1 AND version = ?2 - 1"
            if notes.version
            else "INSERT OR IGNORE INTO task_notes VALUES (?1, ?2, ?3)"
        )
        if not self._database.execute(sql, [task_id, saved.version, saved.model_dump_json()]):
            raise ConflictError(
                f"The notes of {task_id} are at version {self.get(task_id).version}, not {notes.version}. "
                "Read them again."
            )
        return saved

    def delete(self, task_id: str) -> None:
        self._database.execute("DELETE FROM task_notes WHERE task_id = ?", [task_id])
        self.delete_habits(task_id)

    def habits(self, task_id: str) -> list[Habit]:
        habits = self._database.column("SELECT habit FROM habits WHERE task_id = ? ORDER BY window", [task_id])
        return [Habit.model_validate_json(habit) for habit in habits]

    def save_habit(self, task_id: str, habit: Habit) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO habits VALUES (?, ?, ?)", [task_id, habit.window, habit.model_dump_json()]
        )

    def delete_habits(self, task_id: str) -> None:
        self._database.execute("DELETE FROM habits WHERE task_id = ?", [task_id])
