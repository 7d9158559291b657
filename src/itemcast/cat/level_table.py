"""The earlier home of `LevelTable`, until its last importer uses `decisions`."""

from itemcast.cat.decisions import LevelTable

__all__ = ["LevelTable"]
