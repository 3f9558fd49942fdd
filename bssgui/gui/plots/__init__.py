"""Fast plots that follow the theme and can be saved as figures."""
