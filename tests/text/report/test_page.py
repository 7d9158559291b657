from dataclasses import replace


def test_the_page_has_each_part_for_each_target(planted_fit):
    page = planted_fit.page()
    assert page.count("<figure>") == 6
    assert page.count("On 60 test items") == 2
    assert "From other data" in page
    assert "24.12" in page
    assert "nothing clearly beats" in page
    assert 'src="http' not in page


def test_users_labels_stay_text(planted_fit):
    held_out = planted_fit.held_out.assign(exam="<b>$" + planted_fit.held_out["exam"])
    page = replace(planted_fit, held_out=held_out, notes=("<i>",)).page()
    assert "&lt;b&gt;$STEP 1" in page
    assert "<b>" not in page
    assert "<i>" not in page
