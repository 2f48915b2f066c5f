-module(alarm).
-export([raise/2]).

raise(Room, Celsius) ->
    {ok, _Leader} = cluster:commit({alarm, Room, Celsius}),
    pager:call(Room).
