"""Naming a crack's type and severity."""

RESOLVED_PX = 3.0  # a narrower crack's width is set by the lens as much as by the crack
AXIS_DEGREES = 20
STANDARD = "LTPP asphalt"
LIMITS_MM = {"low": 6.0, "moderate": 19.0, "high": float("inf")}
SEVERITIES = ("unresolved", *LIMITS_MM)


def crack_type(angle_deg: float) -> str:
    """Longitudinal, transverse or diagonal, for travel up the photo. The angle is from the photo's horizontal."""
    from_travel = abs(angle_deg - 90)
    if from_travel <= AXIS_DEGREES:
        return "longitudinal"
    return "transverse" if from_travel >= 90 - AXIS_DEGREES else "diagonal"


def severity(mean_width_px: float, mm_per_pixel: float | None) -> str | None:
    """The LTPP class of a mean width. None without a scale; "unresolved" if the crack is too few pixels wide."""
    if mm_per_pixel is None:
        return None
    if mean_width_px < RESOLVED_PX:
        return "unresolved"
    return next(name for name, limit in LIMITS_MM.items() if mean_width_px * mm_per_pixel <= limit)
