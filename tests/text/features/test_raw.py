from text_samples import item

from itemcast.text.features.raw import raw_features


def test_the_five_raw_features():
    items = [item(options="abcdefgh", key=2, exam="Step_2", item_type="PIX"), item(exam="new")]
    first, second = raw_features(items, ["step 1", "step 2"], ["pix", "text"]).values.tolist()
    assert first == [0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 8, 2 / 7]
    assert second[:2] == [0, 0]
