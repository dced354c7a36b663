"""The temporal filter that steadies one camera's depth. It works on arrays alone."""
