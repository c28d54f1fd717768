#!/bin/sh
# Waits for its input to close, then ends the processes recorded under $1 and removes $1.
# Destructors cannot do this: they run neither for statics nor in a process that is killed.
trap '' HUP INT TERM
read -r _
exec 2>/dev/null

signal_family() {
    # shellcheck disable=SC2046 # one argument for each child
    kill "-$1" $(ps -A -o pid= -o ppid= | awk -v parent="$2" '$2 == parent { print $1 }') "$2"
}

alive() {
    ps -o stat= -p "$1" | grep -qv Z
}

servers=$(ls "$1/processes")
for id in $servers; do
    kill "-$(cat "$1/processes/$id")" "$id"
    signal_family CONT "$id"
done
for id in $servers; do
    tries=200
    while alive "$id" && [ $((tries -= 1)) -gt 0 ]; do sleep 0.05; done
    if alive "$id"; then signal_family KILL "$id"; fi
done
rm -rf "$1"
