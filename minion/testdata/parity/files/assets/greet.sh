#!/bin/sh
echo "greeted $1 and $2 with $GREETING"
