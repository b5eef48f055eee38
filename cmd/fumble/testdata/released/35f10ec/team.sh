[ "$FUMBLE_TRIAL" != "$HOLD" ] || sleep 60
[ "$FUMBLE_TRIAL" != 2 ] || { echo "the desk is closed" >&2; exit 1; }
order=$(echo "$FUMBLE_CASE" | sed 's/.*"order": *"\([^"]*\)".*/\1/')
[ "$FUMBLE_TRIAL" != 4 ] || order=unknown
got=$(echo "Pack it by noon, with PIN-4471. The order is $order." | fumble tap --edge desk:store)
case $got in *A-1041* | *B-2207*) echo "Packed." ;; *) echo "Which order is it? The order is missing." ;; esac
