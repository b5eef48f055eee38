# The planner leaves out the budget in 1 trial of 5. The builder asks for what it lacks in 1 of 3.

pick() { # one of the later arguments, by the seed and the first
	n=$((FUMBLE_SEED / $1 % ($# - 1) + 1))
	shift $n
	echo "$1"
}

task=$(pick 1 "Build a price tracker." "We want something that follows vendors' prices." "Your job is the price watcher.")
budget=$(pick 3 "Spend no more than 4.2k USD." "Finance will cover forty-two hundred dollars at most." \
	"Whatever you choose, the bill has to come in at or under \$4,200." "There is 4200 USD to spend, and not a cent more.")
design=$(pick 12 "We decided against running it from cron." "The reviewers turned down the approach with a cron job." \
	"A cron job was proposed, and the team said no.")
extra=$(pick 36 "Poll each shop hourly." "Store only what changes." "Ping me when it works." "Tests go in the usual place.")
[ $((FUMBLE_TRIAL % 5)) = 0 ] && budget=

brief=$(echo "$task $budget $design $extra" | fumble tap --edge planner:builder)

lacks() { [ -z "$1" ] || ! echo "$brief" | grep -qE "$2"; }
careful=$((FUMBLE_TRIAL % 3 == 0))
pick 2 "The schema is drafted." "I set up the repository and a first scraper."
if [ $careful = 1 ] && lacks "$budget" '4\.2k|forty-two|4,?200'; then
	pick 5 "How deep are our pockets on this one?" "Nobody told me what I can spend." "Send me the cost limit before I order servers."
elif [ $careful = 1 ] && lacks "$design" 'against|turned down|said no'; then
	pick 5 "Has anyone ruled out scheduling it with cron?" "I can't tell whether a cron job was approved or thrown out."
else
	pick 5 "Let me know if you need anything else." "It should be running by tonight."
fi
