"""Segmentation networks, a file a family. Each is a plain `nn.Module`."""
