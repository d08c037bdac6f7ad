extends: cracknet-n.without-nothing
data:
  init_args: {without: deepcrack}
