from multirun_designs import app


def test_every_name_behind_the_door_loads():
    assert "App" in app.__all__
    assert [name for name in app.__all__ if getattr(app, name, None) is None] == []
