#!/usr/bin/env bash
# One Node.js service calls another, which takes 30 ms, with maxSockets 5. Fixed: 256.
source "$(dirname "$0")/lib/case.sh"

LAB_BACKEND=node backend 30ms
serve $APP_PORT node "$(dirname "$0")/../rounds/1/programs/gateway.js" \
    "http://127.0.0.1:$BACKEND_PORT/" "{\"keepAlive\": true, \"maxSockets\": $(pick 5 256)}"
wrk_load 40 "$APP/"
