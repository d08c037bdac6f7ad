"""Reading photos and masks, and drawing on them."""
