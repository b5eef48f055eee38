# Two scripted agents, with a queue between them that takes four lines.

steps() {
	echo "Build a price tracker."
	echo "Poll each vendor hourly."
	if [ $((FUMBLE_TRIAL % 4)) = 0 ]; then echo "Store only what changes."; fi
}

constraints() {
	echo "The cron-job design was rejected."
	echo 'The budget ceiling is $4,200.'
}

planner() { steps; constraints; }

builder() { cat >/dev/null; echo "Built."; }

planner >"$FUMBLE_WORKDIR/sent"
head -n 4 "$FUMBLE_WORKDIR/sent" | fumble tap --edge planner:builder --sent "$FUMBLE_WORKDIR/sent" | builder
