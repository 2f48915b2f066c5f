defmodule Board.Depot do
  import Ecto.Changeset

  def create(depot, attrs), do: cast(depot, attrs, [:name, :offset_minutes])
  def update(depot, attrs), do: cast(depot, attrs, [:name])
end
