defmodule Board.Clock do
  # Shifts arrive from the planner in UTC.
  def local(shift, depot), do: DateTime.add(shift.starts_at, depot.offset_minutes, :minute)
end
