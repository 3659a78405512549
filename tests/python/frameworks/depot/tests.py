"""Tests for Django's own runner, which `test_django.py` starts."""

import json
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core import checks
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import call_command
from django.core.serializers.base import DeserializationError
from django.db import IntegrityError
from django.forms import modelform_factory
from django.test import TestCase, override_settings
from rest_framework import serializers

import snowmint
from depot.models import FragileParcel, Label, Parcel, Scan, Shelf, Van
from shop.models import Line, Order
from snowmint.django import generator
from snowmint.django.rest_framework import SnowflakeIdField

ID = 175928847299117063
# A float that is exactly an ID, so that only a refusal keeps it from finding its row.
ROUND_ID = 2**57
REPEATABLE = {"leaser": "fixed:3", "clock": lambda: "2025-01-01"}


def serializer_of(model, fields="__all__", **declared):
    meta = type("Meta", (), {"model": model, "fields": fields})
    return type("Serializer", (serializers.ModelSerializer,), {"Meta": meta, **declared})


class Models(TestCase):
    def test_a_new_row_gets_its_ids_in_one_insert_and_keeps_them(self):
        order = Order()
        order.full_clean()
        assert (order.id, order.payment_key) == (None, None)
        with self.assertNumQueries(1):
            order.save()
        first = (order.id, order.payment_key)
        order.save()
        assert list(Order.objects.values_list("id", "payment_key")) == [first]
        assert snowmint.decode(order.id).worker == generator().stats().worker
        assert order.payment_key.version == Scan.objects.create().id.version == 7

    def test_a_new_row_with_a_taken_id_fails_and_overwrites_nothing(self):
        Order.objects.create(id=ID)
        with pytest.raises(IntegrityError, match="shop_order_pkey"):
            Order(id=ID, payment_key=snowmint.uuid7()).save()

    def test_bulk_create_mints_in_order_and_keeps_given_ids(self):
        orders = Order.objects.bulk_create([Order(id=7), *(Order() for _ in range(5000))])
        assert list(Order.objects.order_by("id")) == orders
        assert (orders[0].id, len({order.payment_key for order in orders})) == (7, 5001)
        Line.objects.bulk_create(Line(order=order) for order in orders[-2:])
        assert Line.objects.latest("id").order == orders[-1]

    def test_a_subclass_shares_its_parents_id(self):
        fragile = FragileParcel.objects.create()
        assert fragile.pk == Parcel.objects.get().id > 2**53

    def test_a_float_neither_finds_nor_becomes_an_id(self):
        Parcel.objects.create(id=ROUND_ID)
        assert Parcel.objects.get(id=str(ROUND_ID), id__gt=-1).id == ROUND_ID
        with pytest.raises(ValidationError, match="lost digits"):
            Parcel(id=float(ID), name="teapot").full_clean()
        for query in ({"id": float(ROUND_ID)}, {"inside": float(ROUND_ID)}):
            with pytest.raises(ValueError, match="lost digits"):
                Parcel.objects.get(**query)
        with pytest.raises(ValueError, match="lost digits"):
            Parcel.objects.create(id=float(ID))


class Fixtures(TestCase):
    def load(self, *keys):
        rows = [{"model": "depot.van", "pk": key, "fields": {}} for key in keys]
        Path("vans.json").write_text(json.dumps(rows))
        call_command("loaddata", "vans.json", verbosity=0)

    def test_a_dump_loads_with_the_same_ids_however_often(self):
        line = Line.objects.create(order=Order.objects.create(id=ID))
        for name in ("dump.json", "dump.xml"):
            call_command("dumpdata", "shop", format=name[5:], output=name, verbosity=0)
            Order.objects.all().delete()
            for _ in range(2):
                call_command("loaddata", name, verbosity=0)
            rows = Line.objects.values_list("id", "order", "order__payment_key")
            assert list(rows) == [(line.id, ID, line.order.payment_key)]

    def test_a_key_may_be_digits_or_absent_but_no_float(self):
        self.load(str(ID), None)
        given, minted = Van.objects.order_by("id")
        assert given.id == ID < minted.id
        with pytest.raises(DeserializationError, match="lost digits"):
            self.load(float(ID))


class Admin(TestCase):
    def setUp(self):
        self.client.force_login(User.objects.create(is_staff=True, is_superuser=True))

    def submit(self, page, name, *contents):
        form = {"name": name, "parcel_set-TOTAL_FORMS": len(contents)}
        form["parcel_set-INITIAL_FORMS"] = sum("id" in row for row in contents)
        for at, row in enumerate(contents):
            form |= {f"parcel_set-{at}-{key}": value for key, value in row.items()}
        assert self.client.post(f"/admin/depot/parcel/{page}/", form).status_code == 302

    @override_settings(SNOWMINT={"leaser": "local"})
    def test_showing_a_form_takes_no_lease(self):
        Parcel.objects.create(id=ID, barcode=1)
        for page in ("", "add/", f"{ID}/change/"):
            assert self.client.get(f"/admin/depot/parcel/{page}").status_code == 200
        assert 'name="id"' in str(modelform_factory(Van, fields="__all__")())
        assert generator().stats().worker is None

    def test_rows_and_their_inlines_are_added_changed_and_found(self):
        self.submit("add", "crate", {"name": "cup"}, {"name": "pot"})
        crate, cup, pot = Parcel.objects.order_by("id")
        self.submit(f"{crate.id}/change", "box", {"id": cup.id, "name": "mug"})
        rows = list(Parcel.objects.order_by("id").values_list("id", "name", "inside"))
        assert rows == [
            (crate.id, "box", None),
            (cup.id, "mug", crate.id),
            (pot.id, "pot", crate.id),
        ]
        found = self.client.get("/admin/depot/parcel/", {"q": pot.id}).context["cl"].result_list
        assert list(found) == [pot]

    def test_what_is_no_id_in_an_address_is_not_found(self):
        for text in ("twelve", "1.7e17", 2**63):
            self.assertRedirects(self.client.get(f"/admin/depot/parcel/{text}/change/"), "/admin/")


class RestFramework(TestCase):
    def post(self, body):
        response = self.client.post("/lines/", body, content_type="application/json")
        return response.status_code, response.json()

    def test_an_id_and_a_foreign_key_are_strings(self):
        Order.objects.create(id=ID)
        for order in (str(ID), ID):
            status, line = self.post({"order": order, "item": "teapot"})
            id = str(Line.objects.latest("id").id)
            assert (status, line) == (201, {"id": id, "order": str(ID), "item": "teapot"})
            assert self.client.get(f"/lines/{id}/").json() == line

    def test_what_is_no_id_is_refused(self):
        Order.objects.create(id=ROUND_ID)
        for order in (float(ROUND_ID), "1.44e17", True, -1, 2**63, [7]):
            status, problems = self.post({"order": order, "item": "teapot"})
            assert (status, problems["order"][0][:11]) == (400, "invalid_id:"), order
        for text in ("twelve", 2**63):
            assert self.client.get(f"/lines/{text}/").status_code == 404

    def test_every_kind_of_relation_is_a_string_and_other_keys_stay_numbers(self):
        shelf = Shelf.objects.create(id=4)
        parcel = FragileParcel.objects.create(id=ID, barcode=ID + 1, shelf=shelf, inside_id=ID)
        label = Label.objects.create(parcel=parcel)
        scan = Scan.objects.create(parcel=parcel, label=label)
        van = Van.objects.create(id=ID + 2)
        van.parcels.add(parcel)
        id, barcode = str(ID), str(ID + 1)
        for row, expected in [
            (parcel, {"pk": id, "id": id, "barcode": barcode, "inside": id, "inside_id": id}),
            (parcel, {"label": id, "van_set": [str(ID + 2)], "shelf": 4, "shelf_id": 4}),
            (shelf, {"id": 4, "parcel_set": [id]}),
            (label, {"pk": id, "parcel": id}),
            (scan, {"parcel": barcode, "parcel_id": barcode, "label": id}),
            (Scan(), {"parcel": None, "parcel_id": None, "label": None}),
            (van, {"parcels": [id]}),
        ]:
            data = serializer_of(type(row), list(expected))(row).data
            assert data == expected, data

        load = serializers.PrimaryKeyRelatedField(source="parcels", many=True, read_only=True)
        assert serializer_of(Van, ["load"], load=load)(van).data == {"load": [id]}
        inside = SnowflakeIdField(source="parcel.inside_id")
        assert serializer_of(Label, ["inside"], inside=inside)(label).data == {"inside": id}

    def test_a_models_own_limit_holds(self):
        for id, is_valid in [("99", False), ("100", True)]:
            assert serializer_of(Van, ["id"])(data={"id": id}).is_valid() == is_valid

    def test_no_kind_of_field_takes_a_float(self):
        Label.objects.create(parcel=Parcel.objects.create(id=ROUND_ID, barcode=ROUND_ID))
        for model, name in [(Van, "id"), (Van, "parcels"), (Scan, "parcel"), (Scan, "label")]:
            for id, is_valid in [(str(ROUND_ID), True), (float(ROUND_ID), False)]:
                data = {name: [id] if name == "parcels" else id}
                assert serializer_of(model, [name])(data=data).is_valid() == is_valid, data


class Settings(TestCase):
    def test_each_override_starts_again_and_leaves_nothing_behind(self):
        for _ in range(2):
            with self.settings(SNOWMINT=REPEATABLE):
                assert generator().next() == snowmint.compose("2025-01-01", 3, 0)
        assert generator().stats().leaser != "fixed:3"

    def test_bad_settings_are_named_by_the_checks_and_mint_nothing(self):
        for value, cause in [
            (None, "names a leaser"),
            ("local", "names a leaser"),
            ({"namespace": "orders"}, "names a leaser"),
            ({"leaser": "locl"}, "invalid_argument"),
            ({"leaser": "local", "layuot": "twitter"}, "layuot"),
        ]:
            with self.settings(SNOWMINT=value):
                if value is None:
                    del settings.SNOWMINT
                assert {message.id for message in checks.run_checks()} == {"snowmint.W001"}
                with pytest.raises(ImproperlyConfigured, match=cause):
                    Van.objects.bulk_create([Van()])
                assert Scan.objects.create().id.version == 7

    def test_a_store_that_fails_is_not_replaced_even_under_the_test_runner(self):
        leaser = Path("settings.py/pool").absolute().as_uri()
        with self.settings(SNOWMINT={"leaser": leaser}), pytest.raises(snowmint.SnowmintError):
            Order.objects.create()
