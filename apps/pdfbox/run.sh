# Writes a PDF with an embedded font, extracts its text, and renders it with headless AWT.
java -Djava.awt.headless=true -Dpdfbox.fontcache=. Pages
