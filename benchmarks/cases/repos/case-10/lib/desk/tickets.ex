defmodule Desk.Tickets do
  import Ecto.Query

  def list(team_id) do
    from(t in Desk.Ticket, where: t.team_id == ^team_id, order_by: [desc: t.updated_at], limit: 50)
    |> Desk.Repo.all()
  end
end
