"""TestDesign's four examples, from the folder that the `shared` fixture names."""

from itemcast.design.open_bank import load_test

EXAMPLES = {"science": 1000, "bayes": 320, "fatigue": 95, "reading": 303}


def read_example(shared, name, **settings):
    """The example's bank and design."""

    def file(kind):
        return shared / "testdesign" / f"{kind}_{name}_{EXAMPLES[name]}.csv"

    tables = {"attributes": file("itemattrib"), "constraints": file("constraints")}
    if name == "reading":
        tables["stimuli"] = file("stimattrib")
    return load_test(file("itempool"), None, tables | settings)
