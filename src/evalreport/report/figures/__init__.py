"""Figures as SVG images. Names, legends and captions are left to the page, where long text can wrap."""
