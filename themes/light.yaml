# Slate and deep blue, on your terminal's own light background.
background: default
bar: "#e9ecf2"
selection: "#d8e3f7"
border: "#b0b8c7"
faint: "#778092"
muted: "#535c6e"
text: default
accent: "#1c5fc4"
border_focus: "#1c5fc4"
on_accent: "#ffffff"
success: "#1b7138"
warning: "#8a5700"
error: "#ba2436"
info: "#0b6b80"
agents: ["#1c5fc4", "#a84a0c", "#1b7138", "#7a3fc4", "#076e6b", "#b0286f", "#706200", "#4c559c"]
