"""Bytes to lines: sources and archives, decoding, the trigger scan and unwrapping."""
