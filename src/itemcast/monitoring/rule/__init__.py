"""Does the engine follow the rule?"""
