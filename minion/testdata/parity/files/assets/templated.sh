echo "{{ pillar['tier'] }} {{ word | default('none') }}"
exit 3
