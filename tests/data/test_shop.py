import numpy as np

from recflect.core.records import top_categories
from recflect.data.recommenders import Recommender
from recflect.data.synthetic import synthetic_shop


def test_the_shop_is_the_papers(shop):
    assert (len(shop.items), len(shop.in_category), len(shop.users)) == (200, 7, 100)
    assert 10 <= shop.lengths.min() <= shop.lengths.max() <= 50
    assert len({item.title for item in shop.items}) == 200
    histories = [shop.history(user, 50) for user in range(100)]
    favoured = [row.item.categories[0] in top_categories(rows) for rows in histories for row in rows]
    assert 0.65 < np.mean(favoured) < 0.76


def test_the_shop_is_seeded(shop):
    assert synthetic_shop(0).history(3, 50) == shop.history(3, 50) != synthetic_shop(1).history(3, 50)


def test_recommendations_are_unseen_and_follow_taste(shop):
    recommender = Recommender(shop)
    picks = {user: recommender.recommend(user, shop.history(user, 20)) for user in range(60)}
    assert not any(shop.index_of[item.id] in shop.seen(user) for user, item in picks.items())
    # By chance, two picks in seven would be in a favourite category.
    assert np.mean([item.categories[0] in top_categories(shop.history(user, 50)) for user, item in picks.items()]) > 0.7
