# Two scripted agents, with a queue between them that takes four lines.

steps() {
	if [ -n "$TERSE" ]; then echo "Build a tracker."; else echo "Build a price tracker."; fi
	echo "Poll each vendor hourly."
	if [ $((FUMBLE_TRIAL % 4)) = 1 ]; then echo "Store only what changes."; fi
}

constraints() {
	echo "The cron-job design was rejected."
	echo 'The budget ceiling is $4,200.'
}

planner() {
	if [ -n "$CONSTRAINTS_FIRST" ]; then constraints; steps; else steps; constraints; fi
}

builder() {
	if grep -q '4,200'; then echo 'Built, within $4,200.'; else echo "Built, on the largest servers."; fi
}

planner >"$FUMBLE_WORKDIR/sent"
head -n "${QUEUE_LINES:-4}" "$FUMBLE_WORKDIR/sent" | fumble tap --edge planner:builder --sent "$FUMBLE_WORKDIR/sent" | builder
