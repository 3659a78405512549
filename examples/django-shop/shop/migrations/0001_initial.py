from django.db import migrations, models

import shop.models
import snowmint.django


class Migration(migrations.Migration):
    initial = True

    operations = (
        migrations.CreateModel(
            name="Order",
            fields=[
                ("id", snowmint.django.SnowflakeField(primary_key=True, serialize=False)),
                ("number", models.BigIntegerField(default=shop.models.new_number, unique=True)),
                ("payment_key", snowmint.django.Uuid7Field()),
                ("item", models.TextField()),
            ],
        ),
    )
