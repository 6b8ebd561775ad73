# Your terminal's own sixteen colours, light or dark.
background: default
bar: default
selection: bright-black
border: bright-black
faint: bright-black
muted: default
text: default
accent: cyan
border_focus: cyan
on_accent: black
success: green
warning: yellow
error: red
info: blue
agents: [cyan, yellow, green, magenta, blue, red]
