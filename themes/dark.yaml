# Cool greys and sky blue, on your terminal's own dark background.
background: default
bar: "#22262f"
selection: "#2f3748"
border: "#4a5264"
faint: "#7a8499"
muted: "#a5aec0"
text: default
accent: "#7ab7ff"
border_focus: "#7ab7ff"
on_accent: "#10141c"
success: "#86d79a"
warning: "#f2c66d"
error: "#ff8b92"
info: "#72d3e0"
agents: ["#7ab7ff", "#f5a97f", "#86d79a", "#c9a4ff", "#62d6cf", "#ff9ccb", "#e3d47b", "#aab6f0"]
