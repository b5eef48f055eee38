# Scripted agents: the planner hands over the case, and the builder asks only if it has nothing to do.
handoff=$(printf '%s' "$FUMBLE_CASE" | fumble tap --edge planner:builder) || exit
case $handoff in
*'"next"'*) echo "Starting." ;;
*) echo "What should I do next?" ;;
esac
