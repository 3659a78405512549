from django.db import migrations, models

import shop.models
import snowmint


class Migration(migrations.Migration):
    initial = True

    operations = (
        migrations.CreateModel(
            name="Order",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        default=shop.models.new_id, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.BigIntegerField(default=shop.models.new_number, unique=True)),
                ("payment_key", models.UUIDField(default=snowmint.uuid7)),
                ("item", models.TextField()),
            ],
        ),
    )
